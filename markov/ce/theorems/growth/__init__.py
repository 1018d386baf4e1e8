"""How a formula behaves at infinity: its limit, its sign and the convergence of its series, each with proof."""
