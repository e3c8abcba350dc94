"""Results laid out for people: tables as text, Markdown and LaTeX, and plots."""
