use super::*;

fn parse(words: &str) -> LinkLine {
    let words = format!("-o out {words}");
    LinkLine::parse(
        words.split(' ').map(BString::from).collect(),
        &Path::to_owned,
    )
    .unwrap()
}

fn file(name: &str) -> LineItem {
    LineItem::File(name.into(), Mode::default())
}

#[test]
fn an_options_value_is_no_input() {
    for option in [
        "-Wl,--audit,audit.so",
        "-Wl,--auxiliary,fast.so",
        "-Wl,-f,fast.so",
        "-Wl,--dependency-file,libapp.so.d",
        "-Wl,-soname,libapp.so",
        "-Wl,-Map -Wl,app.a",
        "-Xlinker --filter -Xlinker other.so",
        "-Wl,-plugin,liblto_plugin.so",
        "-target x86_64-linux-gnu",
        "-B tools",
        "-Wl,-rpath,lib.so",
    ] {
        let line = parse(&format!("{option} main.o"));
        assert_eq!(line.items, [file("main.o")], "{option}");
        assert!(
            line.unknown_options.is_empty() && line.unknown_driver_options.is_empty(),
            "{option}"
        );
    }
}

#[test]
fn what_is_not_modelled_is_listed() {
    let line = parse("-specs=nano.specs -Wl,--novel,value.so -Wl,-z,novel -O2 -Wl,-O1 -lz main.o");
    assert_eq!(line.unknown_driver_options, ["-specs=nano.specs"]);
    assert_eq!(line.unknown_options, ["--novel", "-z novel"]);
    assert_eq!(
        line.items[0],
        LineItem::PossibleFile("value.so".into(), Mode::default())
    );
}

#[test]
fn the_driver_gets_its_own_options_and_no_input() {
    let line = parse("-fuse-ld=lld -B bin main.o -Wl,-z,now -Llib -lz -shared -pthread -u f");
    assert_eq!(
        line.driver_arguments,
        ["-fuse-ld=lld", "-B", "bin", "-shared", "-pthread"]
    );
    assert!(line.shared);
}

#[test]
fn a_second_link_writes_nothing_where_the_first_did() {
    let line = parse("a.o -Wl,-Map,bin/app.map,--dependency-file=bin/app.d");
    let words = line.writing_into(Path::new("/t"));
    let expected =
        "-o /t/out a.o -Xlinker -Map -Xlinker /t/app.map -Xlinker --dependency-file=/t/app.d";
    assert_eq!(words, expected.split(' ').collect::<Vec<_>>());
}
