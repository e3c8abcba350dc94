"""Finds a speaker's persona among many, and says why: search, explanations and their displays."""
