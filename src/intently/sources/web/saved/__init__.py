"""Sites and pages that were saved to a disk."""
