"""This package shows blocks of text, tables and charts in a terminal, in HTML or in Markdown."""
