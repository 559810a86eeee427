"""Where a chance becomes a risk, an exposure or a status: in an audit, and after advice."""
