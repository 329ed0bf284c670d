"""What a first stage searches, and the filters that narrow it."""
