#include "clients/kube/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/encoding.h"
#include "base/text.h"
#include "base/version.h"
#include "clients/kube/curl_library.h"
#include "formats/doc/parse.h"

namespace muster::kube {
namespace {

class CurlList {
 public:
  void add(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos)
      throw ApiError(400, "BadRequest", "a token or name in the kubeconfig holds a line break");
    list_.reset(curl().slist_append(list_.release(), line.c_str()));
  }
  curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, curl().slist_free_all};
};

/// Carries one exchange through libcurl.
class Transfer {
 public:
  Transfer(CURL* handle, const Config& config, const Exchange& exchange)
      : handle_(handle), config_(config), exchange_(exchange) {}

  void prepare(const Credentials& credentials) {
    curl().easy_reset(handle_);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_data);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set(CURLOPT_ACCEPT_ENCODING, "gzip");
    set(CURLOPT_USERAGENT, fmt::format("muster/{}", version()).c_str());
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    // Probes find a watch whose server has vanished.
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TCP_KEEPIDLE, 15L);
    set(CURLOPT_TCP_KEEPINTVL, 5L);
    if (!config_.proxy.empty()) set(CURLOPT_PROXY, config_.proxy.c_str());
    set_address();
    set_body();
    set_trust();
    // As kubectl does, it sends no secret in the clear.
    if (config_.server.starts_with("https://")) set_identity(credentials);
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  int run(CURLM* driver) {
    const std::stop_callback wake(exchange_.stop, [driver] { curl().multi_wakeup(driver); });
    curl().multi_add_handle(driver, handle_);
    CURLcode result = CURLE_OPERATION_TIMEDOUT;
    while (!exchange_.stop.stop_requested()) {
      int count = 0;
      curl().multi_perform(driver, &count);
      if (const CURLMsg* done = curl().multi_info_read(driver, &count)) {
        result = done->data.result;
        break;
      }
      const Duration left = exchange_.silence - (current_time() - heard_at_);
      if (left <= Duration::zero()) break;
      curl().multi_poll(driver, nullptr, 0, static_cast<int>(std::min(left, Duration(60'000)).count()),
                        nullptr);
    }
    curl().multi_remove_handle(driver, handle_);
    if (thrown_) std::rethrow_exception(thrown_);
    if (result != CURLE_OK) throw no_answer(result);
    if (!succeeded()) throw refusal();
    return status();
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if (curl().easy_setopt(handle_, option, value) != CURLE_OK)
      throw ApiError(0, "Unsupported", "Kubernetes needs libcurl 7.77 or later, built with OpenSSL");
  }

  void set_pem(CURLoption option, std::string pem) {
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  void set_address() {
    std::string url = config_.server;
    if (!config_.server_name.empty()) {
      // The URL names what is verified, and the connection goes elsewhere.
      const size_t start = url.find("://") + 3;
      const size_t end = url[start] == '[' ? url.find(']', start) + 1 : url.find_first_of(":/", start);
      detours_.add(fmt::format("::{}:", url.substr(start, end - start)));
      url.replace(start, end - start, config_.server_name);
      set(CURLOPT_CONNECT_TO, detours_.get());
    }
    url += exchange_.request.path;
    char separator = '?';
    for (const auto& [key, value] : exchange_.request.query) {
      if (!value.empty())
        url += fmt::format("{}{}={}", std::exchange(separator, '&'), key, escape_url(value));
    }
    set(CURLOPT_URL, url.c_str());
  }

  void set_body() {
    const Request& request = exchange_.request;
    headers_.add("Accept: application/json, */*");
    if (request.method == "GET") return;
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.data());
    headers_.add("Content-Type: " + request.content_type);
    headers_.add("Expect:");
  }

  void set_trust() {
    set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
    if (config_.skip_verification) {
      set(CURLOPT_SSL_VERIFYPEER, 0L);
      set(CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (config_.authority.empty()) return;
    set(CURLOPT_CAINFO, nullptr);
    set(CURLOPT_CAPATH, nullptr);
    set_pem(CURLOPT_CAINFO_BLOB, config_.authority);
  }

  void set_identity(const Credentials& credentials) {
    set_pem(CURLOPT_SSLCERT_BLOB, credentials.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, credentials.key);
    if (!credentials.token.empty()) headers_.add("Authorization: Bearer " + credentials.token);
    if (!config_.as_user.empty()) headers_.add("Impersonate-User: " + config_.as_user);
    for (const std::string& group : config_.as_groups) headers_.add("Impersonate-Group: " + group);
  }

  int status() const {
    long code = 0;
    curl().easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }
  bool succeeded() const { return status() / 100 == 2; }

  static size_t on_data(char* data, size_t /*unit*/, size_t size, void* context) {
    constexpr size_t kLongestRefusal = size_t{1} << 20;
    auto& self = *static_cast<Transfer*>(context);
    try {
      if (self.succeeded()) {
        self.exchange_.receive({data, size});
      } else if (self.refusal_.size() < kLongestRefusal) {
        self.refusal_.append(data, size);
      }
    } catch (...) {
      self.thrown_ = std::current_exception();
      return 0;
    }
    self.heard_at_ = current_time();
    return size;
  }

  ApiError no_answer(CURLcode result) const {
    if (exchange_.stop.stop_requested()) return {0, "Stopped", "the call to Kubernetes was stopped"};
    const bool untrusted = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CERTPROBLEM ||
                           result == CURLE_SSL_CACERT_BADFILE;
    return {
        0, untrusted ? "Untrusted" : "Unreachable",
        fmt::format("cannot {} the API server at {}: {}", untrusted ? "set up verified TLS with" : "reach",
                    config_.server, message_[0] != 0 ? message_.data() : curl().easy_strerror(result))};
  }

  ApiError refusal() const {
    Doc answer;
    try {
      answer = parse_json(refusal_, "");
    } catch (const InvalidInput&) {
      // A proxy's page, or the plain text of a path that is not served.
    }
    std::string message = answer["message"].text();
    if (message.empty() || status() == 401) {
      message = fmt::format("{}{} answered {}: {}", config_.server, exchange_.request.path, status(),
                            message.empty() ? printable(trim(refusal_).substr(0, 200)) : message);
    }
    ApiError error(status(), answer["reason"].text(), message);
    curl_off_t seconds = 0;
    curl().easy_getinfo(handle_, CURLINFO_RETRY_AFTER, &seconds);
    error.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 60));
    return error;
  }

  CURL* handle_;
  const Config& config_;
  const Exchange& exchange_;
  CurlList headers_;
  CurlList detours_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  Time heard_at_ = current_time();
  std::string refusal_;
  std::exception_ptr thrown_;
};

}  // namespace

Connection::Connection() : transfer_(curl().easy_init()), driver_(curl().multi_init()) {}

Connection::~Connection() {
  curl().easy_reset(transfer_);
  curl().multi_cleanup(driver_);
  curl().easy_cleanup(transfer_);
}

int Connection::perform(const Config& config, const Credentials& credentials, const Exchange& exchange) {
  Transfer transfer(transfer_, config, exchange);
  transfer.prepare(credentials);
  return transfer.run(driver_);
}

}  // namespace muster::kube
