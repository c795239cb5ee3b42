"""Order items whose margins are a product of two thin matrices, without building that product."""
