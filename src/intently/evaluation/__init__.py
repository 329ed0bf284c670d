"""Methods side by side, against judgments."""
