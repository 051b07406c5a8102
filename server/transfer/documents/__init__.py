"""Files of prose, as documents and their chunks.

A reader turns a file's source into an `Outline`: its readable text, its headings, and a way back from an
offset in that text to one in the source. Chunks are cut from the text, and cite the source.
"""
