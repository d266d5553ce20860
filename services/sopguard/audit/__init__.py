"""Count what is wrong across cached configs or prompt logs, reading only."""
