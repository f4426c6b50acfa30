"""Problems, solutions, the solver contract and the plugin registry."""
