"""The marks that advice leaves on friendships. The planner reads them too, in order to even them out."""
