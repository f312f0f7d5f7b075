"""A layered layout whose time grows in step with the graph. Units are pixels, with y downwards.

`blocks` ranks the boxes and cuts the graph where it narrows to one box, `columns` places one
block from left to right, and `routing` stacks the blocks and leads the arrows through them.
`sheet` restates the result for SVG.
"""
