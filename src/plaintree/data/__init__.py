"""Tables as the learner sees them, made from files, frames and arrays."""
