use std::{fs, path::Path};

use umpire_process::{Masker, Secrets};

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let file = folder.join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

fn secrets_of(name: &str, bytes: impl AsRef<[u8]>) -> Secrets {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), name, bytes);
    Secrets::from_env().watching(folder.path())
}

#[test]
fn every_dialect_is_read_however_the_file_was_saved() {
    let file = r#"A_KEY=plain-value-V
export B_TOKEN = "quoted value-V" # a note
C_SECRET='single#value-V'
D_PW=before-hash-V#rest
E_KEY="left open-V
F_KEY="first-line-V
  second-line-V"
G_KEY="escaped-one-V\nescaped\"two-V"
# H_KEY=commented-out-V
I_TOKEN: with-colon-V
"#;
    let printed = "plain-value-V|quoted value-V|single#value-V|before-hash-V#rest|before-hash-V|left open-V|\
        second-line-V|escaped\"two-V|escaped\\\"two-V|commented-out-V|with-colon-V";
    let expected = "A_KEY B_TOKEN C_SECRET D_PW D_PW E_KEY F_KEY G_KEY G_KEY H_KEY I_TOKEN".split(' ');
    let expected: Vec<_> = expected.map(|name| format!("[{name} hidden]")).collect();
    type Saving = fn(String) -> Vec<u8>;
    let savings: [Saving; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (index, save) in savings.into_iter().enumerate() {
        let own = |text: &str| text.replace("-V", &format!("-{index}"));
        assert_eq!(secrets_of(".env.local", save(own(file))).mask(&own(printed)), expected.join("|"));
    }
}

#[test]
fn settings_stay_readable_and_keys_under_any_name_do_not() {
    let settings = "DEBUG=true\nDB_HOST=localhost\nNODE_ENV=development\nDB_PASSWORD=postgres\nAUTH_PROVIDER=microsoft\n\
        NEXTAUTH_URL=http://localhost:3000/api/auth\nMODEL=some-model-4-20250514\nTOKEN_TTL=86400000\nIMAGE=ubuntu2204\n\
        APP=MyShopApplication\nDB=postgres://postgres:password@localhost/shop_development\nSECRET_KEY=secret_key\n";
    assert_eq!(secrets_of(".env", settings).mask(settings), settings);

    let keys = "STRIPE=sk_dummy_4eC39HqLyjW\nHOOK_URL=https://example.com/x/a1b2c3d4e5\nDB=mysql://app:open-sesame@db/shop\n\
        MAPS_URL=https://example.com/?api_key=letters-only\n";
    assert_eq!(
        secrets_of("deploy/prod.env", keys).mask(keys),
        "STRIPE=[STRIPE hidden]\nHOOK_URL=https://example.com/x/[HOOK_URL hidden]\nDB=mysql://app:[DB hidden]@db/shop\n\
        MAPS_URL=https://example.com/?api_key=[MAPS_URL hidden]\n"
    );
    let sample = secrets_of(".env.example", "A_KEY=your-key-here\nB_KEY=z9y8x7w6v5\n");
    assert_eq!(sample.mask("your-key-here z9y8x7w6v5"), "your-key-here [B_KEY hidden]");
}

#[test]
fn a_file_that_appears_or_changes_is_followed_and_its_old_value_stays_hidden() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join(".git")).unwrap();
    write(folder.path(), "node_modules/x/.env", "KEY=of-a-package");
    let mut masker = Masker::new(Secrets::from_env().watching(&folder.path().join("web")));
    for value in ["rotating-one", "rotating-two"] {
        write(folder.path(), "services/api/.env", format!("KEY={value}"));
        assert_eq!(masker.push(&format!("{value}\n")), "[KEY hidden]\n");
    }
    fs::remove_dir_all(folder.path().join("services")).unwrap();
    assert_eq!(masker.push("rotating-one of-a-package\n"), "[KEY hidden] of-a-package\n");
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_a_pipe_is_not_waited_for() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(outside.path(), "shared", "KEY=behind-a-link");
    std::os::unix::fs::symlink(outside.path().join("shared"), folder.path().join(".env.test")).unwrap();
    let made =
        umpire_process::Spawn::new("mkfifo").arg(folder.path().join(".env")).output_blocking().unwrap();
    assert!(made.status.success());
    assert_eq!(Secrets::from_env().watching(folder.path()).mask("behind-a-link"), "[KEY hidden]");
}
