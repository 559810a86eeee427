"""The label-influence attack (Wang et al., "Efficient Evasion Attacks to Graph Neural Networks via Influence
Function"): edit a target's own friendships so that a decoy value reaches them more strongly than their own."""
