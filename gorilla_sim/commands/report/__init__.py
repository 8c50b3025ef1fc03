"""A stored result's pictures and page, made again."""
