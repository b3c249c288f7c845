mod cache;
mod includes;
mod options;
mod process;
