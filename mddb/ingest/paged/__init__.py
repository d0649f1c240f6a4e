"""Paged documents: PDF files, TIFF files of several pages, and pictures of a page."""
