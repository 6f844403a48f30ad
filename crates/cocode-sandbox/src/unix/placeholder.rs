//! A wall can only open or guard a path that exists, so missing ones are made first.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use cocode_core::ports::Grants;

use crate::policy::{Access, FileRules};

/// The rules for one command.
pub fn granted_files(files: &FileRules, program: &Path, grants: &Grants) -> FileRules {
    let mut files = files.clone();
    files.reveal(program);
    grants.writable.iter().for_each(|path| files.allow_writing(path));
    grants.readable.iter().for_each(|path| files.keep_read_only(path));
    for (path, access) in files.iter() {
        let child_could_make_it = path.parent().is_some_and(|up| files.access(up) == Access::Write);
        let needed = access == Access::Write
            || child_could_make_it && (access == Access::Read || files.is_own(path));
        if needed && path.symlink_metadata().is_err() {
            // What this user cannot make, a child cannot make either.
            let _ = make(path);
        }
    }
    files
}

fn make(path: &Path) -> io::Result<()> {
    let extension = path.extension().or(path.ends_with(".env").then_some("env".as_ref()));
    let Some(extension) = extension.filter(|extension| *extension != "d") else {
        return fs::create_dir_all(path);
    };
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(if extension == "json" { b"{}\n" } else { b"" })
}
