use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use toolchain::cache::Cache;

const LIMIT: u64 = 1 << 20;

fn files(root: &Path) -> Vec<PathBuf> {
    let all = fs::read_dir(root.join("entries")).unwrap().map(|file| file.unwrap().path());
    all.filter(|path| !path.ends_with("tally")).collect()
}

fn bytes_in(root: &Path) -> u64 {
    files(root).iter().map(|path| path.metadata().unwrap().len()).sum()
}

#[test]
fn a_damaged_entry_is_a_miss_and_can_be_replaced() {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::new(root.path(), LIMIT);
    cache.store(b"key", b"value");
    let file = files(root.path()).remove(0);
    let good = fs::read(&file).unwrap();
    for at in 0..good.len() {
        let mut flipped = good.clone();
        flipped[at] ^= 1;
        for bad in [&good[..at], &flipped] {
            fs::write(&file, bad).unwrap();
            assert_eq!(cache.load(b"key"), None);
        }
    }
    cache.store(b"key", b"value");
    assert_eq!(cache.load(b"key").unwrap(), b"value");
}

#[test]
fn an_entry_under_another_name_is_a_miss() {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::new(root.path(), LIMIT);
    cache.store(b"a", b"1");
    cache.store(b"b", b"2");
    let files = files(root.path());
    fs::rename(&files[0], &files[1]).unwrap();
    assert_eq!((cache.load(b"a"), cache.load(b"b")), (None, None));
}

#[test]
fn it_stays_within_its_limit_and_keeps_the_newest() {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::new(root.path(), LIMIT);
    for round in 0..100u8 {
        cache.store(&[round], &vec![round; 50_000]);
        assert!(bytes_in(root.path()) <= LIMIT);
        assert!(cache.load(&[round]).is_some());
        if round == 50 {
            fs::remove_file(root.path().join("entries/tally")).unwrap();
        }
    }
    cache.store(b"huge", &vec![0; LIMIT as usize]);
    assert_eq!((cache.load(&[0]), cache.load(b"huge")), (None, None));
    assert!(cache.load(&[99]).is_some());
}

#[test]
fn it_is_private_and_distrusts_a_folder_that_is_not() {
    let root = tempfile::tempdir().unwrap();
    let (cache, folder) = (Cache::new(root.path(), LIMIT), root.path().join("entries"));
    cache.store(b"key", b"value");
    for path in files(root.path()).iter().chain([&folder]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o500)).unwrap();
    assert!(cache.load(b"key").is_some(), "a read-only cache still serves");
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(cache.load(b"key"), None);
}

#[test]
fn a_cache_that_cannot_be_written_only_misses() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("file"), "").unwrap();
    let cache = Cache::new(&root.path().join("file/cache"), LIMIT);
    cache.store(b"key", b"value");
    assert_eq!(cache.load(b"key"), None);

    // The tally is the first thing written, so this is what a full disk looks like.
    let cache = Cache::new(root.path(), LIMIT);
    cache.store(b"old", b"value");
    let tally = root.path().join("entries/tally");
    fs::remove_file(&tally).unwrap();
    std::os::unix::fs::symlink("/dev/full", &tally).unwrap();
    cache.store(b"new", b"value");
    assert_eq!((cache.load(b"new"), files(root.path()).len()), (None, 1));
}

#[test]
fn writers_at_once_never_show_part_of_a_value() {
    let root = tempfile::tempdir().unwrap();
    let work = |writer: u8| {
        let cache = Cache::new(root.path(), LIMIT);
        let round = |round: u8| {
            cache.store(&[round % 30], &vec![writer; 40_000 + usize::from(writer)]);
            let value = cache.load(&[round % 30])?;
            assert_eq!(value, vec![value[0]; 40_000 + usize::from(value[0])]);
            Some(())
        };
        assert!((0..60).filter_map(round).count() > 0);
    };
    std::thread::scope(|scope| (0..8).for_each(|writer| _ = scope.spawn(move || work(writer))));
    assert!(bytes_in(root.path()) <= LIMIT * 3 / 2);
}
