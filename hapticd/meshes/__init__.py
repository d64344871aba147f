"""From a user's mesh or height map to the tree of triangles that the tick searches."""
