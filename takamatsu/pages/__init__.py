"""Blocks of text, tables and charts, and their output to a terminal, HTML or Markdown."""
