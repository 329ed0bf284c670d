"""Sources whose pictures lie inside other files."""
