"""Later passes over the previews, each of which can be stopped and goes on from there."""
