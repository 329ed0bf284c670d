"""Methods that re-rank toward example pictures, or a box on one."""
