"""Matrices and results on disk.

`formats` leads from a file's ending to the module that reads and writes it. A reader of text gives `Entries`, and
`interpretation` alone decides what those mean.
"""
