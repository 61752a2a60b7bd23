mod limits;
mod screening;
mod takedowns;
