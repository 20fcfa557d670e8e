mod bazel;
mod binary;
mod link;
mod source;
mod symbol;
