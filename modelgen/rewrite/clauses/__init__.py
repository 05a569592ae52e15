"""From a finite-domain network to clauses."""
