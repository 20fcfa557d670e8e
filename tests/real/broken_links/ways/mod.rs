//! The ways to change a sound program. Linkers disagree, so none says whether the link will fail.

mod damage;
mod flags;
mod odd;
mod order;
mod pic;
mod scripts;
mod symbols;

use super::program::Program;

pub type Way = (&'static str, fn(&mut Program));

pub fn all() -> Vec<Way> {
    [
        symbols::WAYS,
        order::WAYS,
        flags::WAYS,
        scripts::WAYS,
        pic::WAYS,
        damage::WAYS,
        odd::WAYS,
    ]
    .concat()
}
