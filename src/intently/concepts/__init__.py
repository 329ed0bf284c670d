"""Concepts as their owner uses them: teaching, labelling, linking, export and import."""
