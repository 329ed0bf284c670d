"""Downloads, within limits, from the addresses that are permitted."""
