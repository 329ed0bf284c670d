"""Replaying a click log: would other orders of the same lists have drawn more clicks?"""
