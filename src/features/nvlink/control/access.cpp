#include "features/nvlink/control/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/schema.h"

namespace muster::nvlink {
namespace {

constexpr size_t kShortestToken = 16;

/// Digests are of one length, so comparing them takes the same time for any guess.
std::string digest_of(std::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

void check_credential(const Doc& client) {
  if (client["tokenFile"].text().empty() == client["certificate"].text().empty())
    throw InvalidInput("give either a tokenFile or a certificate");
}

const Schema& access_schema() {
  static const Schema client = Schema::record({required_field("name", Schema::string()),
                                               required_field("role", Schema::one_of(all_names<Role>())),
                                               {"tokenFile", Schema::string()},
                                               {"certificate", Schema::string()}},
                                              check_credential);
  static const Schema schema = Schema::record({{"apiVersion", Schema::string()},
                                               {"kind", Schema::one_of({"FabricAccess"})},
                                               required_field("clients", Schema::list(client, 1))});
  return schema;
}

}  // namespace

Access::Access(const std::string& path) {
  const std::vector<Doc> documents = parse_documents(read_text_file(path), path);
  if (documents.size() != 1) throw InvalidInput(path + ": expected one document, with a list of clients");
  validate(documents[0], access_schema(), path);
  for (const Doc& client : documents[0]["clients"].items()) {
    Entry entry{.identity = {printable(client["name"].text()), from_doc<Role>(client["role"])},
                .certificate_name = client["certificate"].text()};
    if (entry.certificate_name.empty()) {
      const std::string file = std::filesystem::path(path).parent_path() / client["tokenFile"].text();
      const std::string token = read_token(file);
      if (token.size() < kShortestToken) {
        throw InvalidInput("{}: a token needs at least {} characters; `openssl rand -hex 32` makes one", file,
                           kShortestToken);
      }
      entry.token_digest = digest_of(token);
    }
    for (const Entry& other : entries_) {
      if (other.token_digest != entry.token_digest || other.certificate_name != entry.certificate_name)
        continue;
      throw InvalidInput("{}: {} and {} have the same credential, and so cannot be told apart",
                         place(path, client.line()), other.identity.name, entry.identity.name);
    }
    entries_.push_back(std::move(entry));
  }
}

std::optional<CallerIdentity> Access::identify(std::string_view authorization,
                                               const Strings& certificate_names) const {
  const std::vector<std::string_view> words = split_words(authorization);
  if (!words.empty() && (words.size() != 2 || to_lower(words[0]) != "bearer")) return std::nullopt;
  const std::string digest = words.empty() ? "" : digest_of(words[1]);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    if (entry.token_digest.empty())
      return digest.empty() && contains(certificate_names, entry.certificate_name);
    return !digest.empty() && CRYPTO_memcmp(digest.data(), entry.token_digest.data(), digest.size()) == 0;
  });
  return found == entries_.end() ? std::nullopt : std::optional(found->identity);
}

std::string read_token(const std::string& path) {
  std::string token(trim(read_text_file(path)));
  if (token.empty() || token.size() > 4096 ||
      !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }))
    throw InvalidInput(input_name(path) + ": expected a token: one word of ASCII characters");
  return token;
}

}  // namespace muster::nvlink
