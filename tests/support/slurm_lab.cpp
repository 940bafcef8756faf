#include "support/slurm_lab.h"

#include <filesystem>

#include "base/files.h"
#include "support/lab.h"

namespace muster::test {

void InSlurmLab::SetUp() {
  up_ = require_lab("slurm", "root");
  if (!up_) return;
  slurm({"reset"});
  std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
  for (const auto& built : std::filesystem::directory_iterator(build_path(""))) {
    if (built.path().filename().string().starts_with("muster-")) shared_copy(built.path().filename());
  }
  program = {source_path("lab/slurm"), "user", "env", "--chdir=" + folder.path(), shared_copy("muster")};
  env["GLOO_SOCKET_IFNAME"] = "data0";
}

void InSlurmLab::TearDown() {
  if (!up_) return;
  if (!originals_.empty()) restart_with(originals_);
  const auto jobs = [] { return ctl({"squeue", "--noheader", "--states=pending,running"}); };
  EXPECT_TRUE(eventually([&] { return jobs().empty(); })) << "left in Slurm: " << jobs();
  MusterTest::TearDown();
}

std::string InSlurmLab::slurm(const Strings& arguments) { return lab("slurm", arguments); }

std::string InSlurmLab::ctl(Strings words) {
  words.insert(words.begin(), "ctl");
  return std::string(trim(slurm(words)));
}

std::string InSlurmLab::setting_file(const std::string& name) {
  return read_file(std::string(trim(slurm({"folder"}))) + "/" + name);
}

void InSlurmLab::restart_with(const std::map<std::string, std::string>& files) {
  slurm({"stop", "ctl"});
  for (const auto& [name, text] : files) {
    originals_.emplace(name, setting_file(name));
    write_file(std::string(trim(slurm({"folder"}))) + "/" + name, text);
  }
  slurm({"reset"});
}

void InSlurmLab::shadow(const std::string& name, const std::string& script) {
  std::filesystem::permissions(folder.script("bin/" + name, script), std::filesystem::perms::all);
  env["PATH"] = folder.path("bin") + ":/usr/bin:/bin";
}

std::string InSlurmLab::shared_copy(const std::string& built) const {
  std::string copy = folder.path(std::filesystem::path(built).filename().string());
  std::filesystem::copy(build_path(built), copy, std::filesystem::copy_options::recursive);
  return copy;
}

}  // namespace muster::test
