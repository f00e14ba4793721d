# Looks after the private repository that a worktree's commands use in place of the real one.
# Those commands may have left anything in it, so this script runs only in a sandbox, where the real one is read-only.
# Usage: private-git.sh ACTION REAL_GIT_DIR WORKTREE_NAME BRANCH_REF [TIP [KNOWN]]
set -euo pipefail
action=$1 real=$2 admin=$2/worktrees/$3 branch=$4
export GIT_DIR=/git GIT_ALLOW_PROTOCOL=none GIT_DEFAULT_REF_FORMAT=files LC_ALL=C
# The commit at which the two repositories last agreed about the branch.
agreed_ref=refs/errand/agreed

git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }
real_git() { git --git-dir="$real" "$@"; }
commit_at() { git rev-parse --quiet --verify "$1^{commit}" || true; }
refs() { "$1" for-each-ref --format='%(objectname) %(refname)' refs/heads refs/remotes refs/tags | sort; }

create() {
  find /git -mindepth 1 -delete
  git init --quiet --bare --template= --object-format="$(real_git rev-parse --show-object-format)"
  git config include.path "$real/config"
  printf '[core]\n\tbare = false\n\tlogAllRefUpdates = true\n[gc]\n\tauto = 0\n' >>/git/config
  refs real_git >/git/packed-refs
  mkdir -p /git/info
  cp "$real/info/exclude" /git/info/ 2>/dev/null || true
  cp -p "$admin/HEAD" "$admin/index" /git/
  touch /git/created
}

# The real repository moves when a backup is restored elsewhere, so this is checked every time.
borrow_objects() {
  mkdir -p /git/objects/info
  [[ $(cat /git/objects/info/alternates 2>/dev/null) == "$real/objects" ]] ||
    echo "$real/objects" >/git/objects/info/alternates
  git config --replace-all include.path "$real/config" 2>/dev/null || true
  [[ ! -f $real/shallow ]] || cp "$real/shallow" /git/
}

# Copies the real references, but not over the one that is checked out.
# The worktree's own branch follows only if it has no commits that are still to be published.
refresh() {
  local head ours theirs
  head=$(git symbolic-ref --quiet HEAD) || true
  comm -13 <(refs git) <(refs real_git) |
    while read -r id ref; do [[ $ref == "$branch" || $ref == "$head" ]] || echo "update $ref $id"; done |
    git update-ref --no-deref --stdin || true
  ours=$(commit_at "$branch")
  theirs=$(real_git rev-parse --quiet --verify "$branch") || return 0
  if [[ $ours != "$theirs" ]]; then
    [[ -z $ours || $ours == "$(commit_at $agreed_ref)" ]] || return 0
    [[ $head != "$branch" ]] || git read-tree "$theirs"
    git update-ref --no-deref "$branch" "$theirs" ${ours:+"$ours"}
  fi
  git update-ref --no-deref $agreed_ref "$theirs"
}

# Prints something if there is work that the real repository lacks: staged, stashed or on another branch.
unpublished() {
  real_git for-each-ref --format='^%(objectname)' | git rev-list --max-count=1 --all --stdin
  git diff-index --cached --quiet HEAD || echo staged
}

[[ -f /git/created && -f /git/HEAD && -d /git/refs ]] || create
borrow_objects
case $action in
  refresh) refresh && echo "$(commit_at "$branch") $(commit_at $agreed_ref)" ;;
  pack) printf '%s\n' "$5" ${6:+"^$6"} | git pack-objects --quiet --revs --local --stdout ;;
  unpublished) unpublished ;;
esac
