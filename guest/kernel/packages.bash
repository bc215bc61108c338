# Gets Debian's packages without root. For `fetch` and `build`, which give it `fail`, a temporary
# folder in $work, and their stdout as descriptor 3.
# shellcheck disable=SC2154

progress() {
  echo "$1" >&3
}

# Runs an apt program with the host's sources, keys and proxy, but with lists of our own.
private_apt() {
  "$1" --quiet --config-file "$work/apt.conf" "${@:2}"
}

update_lists() {
  mkdir -p "$work/lists/partial" "$work/cache"

  # The host's update hooks would refresh its own caches, and the user _apt cannot enter $work.
  cat >"$work/apt.conf" <<CONF
#clear APT::Update;
Dir::State::Lists "$work/lists";
Dir::State::status "/dev/null";
Dir::Cache "$work/cache";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Acquire::Retries "1";
CONF

  # A broken third-party source is harmless here, and a missing kernel is reported below.
  private_apt apt-get update || true
}

# download_package META_PACKAGE PREFIX
# Unpacks into $work/package that dependency of the first whose name starts with the second.
download_package() {
  local package
  package=$(private_apt apt-cache depends "$1" | sed -n "s/^ *Depends: \($2.*\)/\1/p") || true
  [[ -n $package ]] ||
    fail "apt finds no $1; check the network, and that apt's sources include Debian"

  (cd "$work" && private_apt apt-get download "$package") ||
    fail "cannot download $package; check the network and try again"
  dpkg-deb --extract "$work/$package"_*.deb "$work/package"
}
