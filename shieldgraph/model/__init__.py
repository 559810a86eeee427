"""Graphs, attributes, the public view, steps and plans, as immutable arrays."""

from shieldgraph.model.arrays import (
    NONE,
    Floats,
    Ints,
    Mask,
    among,
    distinct,
    freeze,
    in_order_of_appearance,
    in_parts,
    mask_of,
    offsets,
    ordered_keys,
    ranges,
    sample,
)
from shieldgraph.model.attributes import PRIVATE, UNKNOWN, VISIBILITIES, Attribute, Labels, Secrets, holders, with_more
from shieldgraph.model.dates import days_in
from shieldgraph.model.earlier import EarlierAdvice
from shieldgraph.model.graph import (
    Edits,
    Graph,
    end_counts,
    in_row,
    mutual_friends,
    pair_ends,
    pair_keys,
    place_in_row,
    way_between,
)
from shieldgraph.model.lists import Lists
from shieldgraph.model.memberships import Memberships
from shieldgraph.model.network import Network
from shieldgraph.model.numbers import friends_values, is_quantity, named_as_quantity, numbers_in
from shieldgraph.model.plans import Plans
from shieldgraph.model.steps import ACTIONS, Steps
from shieldgraph.model.twins import blended, twin_classes
from shieldgraph.model.view import PublicView
