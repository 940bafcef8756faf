#!/bin/bash
# The Kubernetes lab's images, made from this machine's files. lab/kubernetes sources this file.
# shellcheck disable=SC2154

# Stores standard input, and prints its digest.
store_blob() {
  local digest
  cat >"$state/images/incoming"
  digest=$(sha256sum <"$state/images/incoming" | cut -d' ' -f1)
  mv "$state/images/incoming" "$state/images/blobs/sha256/$digest"
  echo "$digest"
}
describe_blob() {
  printf '{"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%s","size":%s%s}' \
    "$1" "$2" "$(stat -c %s "$state/images/blobs/sha256/$2")" "${3:-}"
}
# The same files always give the same layer.
layer_of_folder() { tar -C "$1" --sort=name --mtime=@0 --owner=0 --group=0 -c . | store_blob; }

# pack NAME SETTINGS LAYER...: prints an OCI archive. It leaves out the layers that every node has.
pack() {
  local name=$1 settings=$2 layer layers='' digests='' config manifest files=()
  shift 2
  for layer in "$@"; do
    layers+=,$(describe_blob layer.v1.tar "$layer")
    digests+=,\"sha256:$layer\"
    [[ -e $state/images/$layer.imported ]] || files+=("blobs/sha256/$layer")
  done
  config=$(printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=%s"]%s},"rootfs":{"type":"layers","diff_ids":[%s]}}' \
    "$(dpkg --print-architecture)" /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$settings" "${digests#,}" | store_blob)
  manifest=$(printf '{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","config":%s,"layers":[%s]}' \
    "$(describe_blob config.v1+json "$config")" "${layers#,}" | store_blob)
  printf '{"schemaVersion":2,"manifests":[%s]}' \
    "$(describe_blob manifest.v1+json "$manifest" ",\"annotations\":{\"io.containerd.image.name\":\"$name\"}")" >"$state/images/index.json"
  echo '{"imageLayoutVersion":"1.0.0"}' >"$state/images/oci-layout"
  tar -C "$state/images" -c oci-layout index.json "blobs/sha256/$config" "blobs/sha256/$manifest" "${files[@]}"
}

pack_busybox() {
  local root=$state/images/busybox applet layer
  mkdir -p "$root/bin"
  mkdir -m 1777 "$root/tmp"
  cp "$(command -v busybox)" "$root/bin"
  for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "$root/bin/$applet"; done
  layer=$(layer_of_folder "$root")
  pack localhost/pause:lab ',"Cmd":["/bin/sleep","2147483647"]' "$layer" >"$state/images/pause.tar"
  pack localhost/busybox:lab ',"Cmd":["/bin/sh"]' "$layer" >"$state/images/busybox.tar"
}

# The installed packages that those on standard input need, themselves included.
with_dependencies() {
  xargs apt-cache depends --recurse --installed --no-recommends --no-suggests --no-conflicts --no-breaks \
    --no-replaces --no-enhances -o APT::Cache::ShowOnlyFirstOr=1 | grep '^[a-z]' | sort -u |
    comm -12 - <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u)
}
debian_packages() { printf '%s\n' base-files bash coreutils dash findutils grep hostname libc-bin mawk sed tar | with_dependencies; }

# Copies the files of the packages on standard input into a root, with /usr merged as on Debian 12, and adds the links
# that their maintainer scripts would.
copy_packages() {
  local link
  xargs dpkg-query -L | grep ^/ | sed -E 's,^/(bin|sbin|lib|lib64)(/|$),/usr&,' |
    grep -vE '^/(\.|dev|proc|sys|usr/share/(doc|info|locale|man)/.*|usr/lib/.*/(gconv|perl)/.*)$' | sort -u |
    tar -c --no-recursion --ignore-failed-read --warning=none -T - 2>/dev/null | tar -C "$1" -x
  find /usr/bin /usr/lib/*-linux-gnu -maxdepth 1 -lname '/etc/alternatives/*' | while read -r link; do
    if [[ -f $1$(realpath -m "$link") ]]; then ln -sf "$(realpath "$link")" "$1$link"; fi
  done
}

fill_plain() {
  local folder
  debian_packages | copy_packages "$1"
  for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$1/$folder"; done
  cp /usr/share/base-passwd/passwd.master "$1/etc/passwd"
  cp /usr/share/base-passwd/group.master "$1/etc/group"
  cp /usr/share/libc-bin/nsswitch.conf "$1/etc"
  chmod 1777 "$1/tmp"
}
fill_muster() {
  with_dependencies <"$here/../scripts/packages/image" | comm -23 - <(debian_packages) | copy_packages "$1"
}
fill_mpi() {
  printf '%s\n' openmpi-bin openssh-client openssh-server | with_dependencies | comm -23 - <(debian_packages) | copy_packages "$1"
  cat /usr/share/base-passwd/passwd.master - <<<'sshd:x:100:65534::/run/sshd:/usr/sbin/nologin' >"$1/etc/passwd"
}

# package_layer KIND: prints the digest of the layer that fill_KIND makes, which is made once.
package_layer() {
  local root=$state/images/$1 note
  note=$root-$(cksum <"$here/../scripts/packages/image" | cut -d' ' -f1).layer
  [[ $1 == muster ]] || note=$root.layer
  if [[ ! -s $note ]]; then
    mkdir -p "$root"
    "fill_$1" "$root"
    layer_of_folder "$root" >"$note"
    rm -r "$root"
  fi
  cat "$note"
}

# The Containerfile's USER and ENTRYPOINT.
containerfile_settings() {
  sed -nE 's/^USER (.*)/,"User":"\1"/p; s/^ENTRYPOINT (.*)/,"Entrypoint":\1/p' "$here/../Containerfile" | tr -d '\n'
}

image() {
  local kind=${1:-} root=$state/images/top settings=',"Cmd":["bash"]' layers name node layer
  [[ $kind =~ ^(muster|plain|mpi)$ ]] || die "usage: image muster|plain|mpi [FILE...]"
  shift
  shopt -s inherit_errexit
  exec 9>"$state/images/lock"
  flock 9
  layers=("$(package_layer plain)")
  [[ $kind == plain ]] || layers+=("$(package_layer "$kind")")
  rm -rf "$root"
  mkdir -p "$root/usr/local/bin"
  if [[ $kind == muster ]]; then
    cmake --install "$here/../build" --strip --prefix "$root/usr/local" >/dev/null
    settings=$(containerfile_settings)
  fi
  (($# == 0)) || cp "$@" "$root/usr/local/bin"
  layers+=("$(layer_of_folder "$root")")
  name=localhost/$kind:$(sha256sum <<<"${layers[*]} $settings" | cut -c1-12)
  if [[ ! -e $state/images/${name#*:}.imported ]]; then
    pack "$name" "$settings" "${layers[@]}" >"$state/images/next.tar"
    for node in $(all_nodes); do on "$node" ctr --namespace k8s.io images import "$state/images/next.tar" >/dev/null; done
    for layer in "${layers[@]}" "${name#*:}"; do touch "$state/images/$layer.imported"; done
  fi
  echo "$name"
}
