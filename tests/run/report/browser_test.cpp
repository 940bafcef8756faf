#include <fmt/core.h>
#include <unistd.h>

#include "formats/doc/parse.h"
#include "run/report/hostile_run.h"

namespace muster::test {
namespace {

std::string in_chromium(const TempDir& folder, const Strings& flags) {
  Strings words = {"chromium",
                   "--headless",
                   "--disable-gpu",
                   "--disable-quic",
                   "--no-first-run",
                   "--disable-background-networking",
                   "--disable-component-update",
                   "--disable-sync",
                   "--host-resolver-rules=MAP * ~NOTFOUND",
                   "--allow-file-access-from-files",
                   "--user-data-dir=" + folder.path("profile")};
  if (geteuid() == 0) words.emplace_back("--no-sandbox");
  words.insert(words.end(), flags.begin(), flags.end());
  const ProcessResult result = run_process({.words = words}, 3min);
  EXPECT_TRUE(result.status.ok()) << result.errors;
  return result.output;
}

/// The value of a JavaScript expression over `page`, the report's document, as Chromium lays it out. The
/// report allows no script, so this one runs in a frame around it.
Doc evaluate(const TempDir& folder, const std::string& html, const std::string& expression,
             int width = 1200) {
  folder.write("report.html", html);
  const std::string frame = folder.write("frame.html", fmt::format(R"(<!DOCTYPE html><body>
<iframe src="report.html" width="{}" height="800"></iframe><script>
onload = () => {{
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const value = JSON.stringify({});
  document.body.textContent = 'VALUE' + value.replace(/[<>&\u00a0]/g, c => '\\u' + c.charCodeAt(0).toString(16).padStart(4, '0'));
}};
</script>)",
                                                                   width, expression));
  const std::string dom = in_chromium(folder, {"--dump-dom", "file://" + frame});
  const size_t start = dom.find("<body>VALUE");
  if (start == std::string::npos) throw std::runtime_error("the script failed: " + dom);
  return parse_json(dom.substr(start + 11, dom.rfind("</body>") - start - 11), "the browser's answer");
}

TEST_F(HostileRun, ThePageShowsMarkupAsTextAndLoadsNothing) {
  const Doc seen = evaluate(folder, report("html"), R"({
      foreign: all('img, script, link, iframe, object, [src], [onerror]').length,
      loaded: frames[0].performance.getEntriesByType('resource').length,
      title: page.title, log: page.querySelector('article pre').textContent,
      link: page.querySelector('article a').href,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth})",
                            400);
  EXPECT_EQ(seen["foreign"].integer(-1), 0);
  EXPECT_EQ(seen["loaded"].integer(-1), 0);
  EXPECT_EQ(seen["title"].text(), "FAILED: " + kMarkup);
  EXPECT_THAT(seen["log"].text(), HasSubstr(kMarkup));
  EXPECT_THAT(seen["link"].text(), testing::StartsWith("file://" + folder.path("state/runs/")));
  EXPECT_EQ(seen["overflow"].integer(-1), 0);
}

class Browser : public MusterTest {
 protected:
  std::string diagnosed() {
    return muster({"diagnose", "--backend", "sim", "--inventory", source_path("examples/sim-hgx.yaml"), "-q",
                   "-o", "html"})
        .output;
  }
};

TEST_F(Browser, TheMapMarksFaultsWithoutColourAndLeadsToTheirEvidence) {
  const Doc seen = evaluate(folder, diagnosed(), R"({
      verdict: page.querySelector('h1').textContent,
      nodes: all('#map .nodes > *').filter(node => node.offsetWidth > 8).length,
      marks: all('#map a').map(a => a.title + ' ' + a.textContent[0] + ' ' + page.querySelector(a.hash + ' h3').textContent),
      outliers: all('.outlier polyline').filter(line => getComputedStyle(line).strokeDasharray != 'none').length,
      alone: all('figure').find(one => one.textContent.includes('Groups of 1 node')).querySelector('ol').textContent,
      advice: all('article').every(card => card.textContent.includes('Next: '))})");
  EXPECT_EQ(seen["verdict"].text(), "FAILED (simulated)");
  EXPECT_EQ(seen["nodes"].integer(), 128);
  EXPECT_EQ(seen["marks"], Doc::array({"node-023 × × node-023 (nic)", "node-071 × × node-071",
                                       "leaf-07 × × leaf-07 (uplink)"}));
  EXPECT_GT(seen["outliers"].integer(), 2);
  EXPECT_THAT(seen["alone"].text(), testing::StartsWith("node-071: "));
  EXPECT_TRUE(seen["advice"].boolean());
}

TEST_F(Browser, ThePagePrints) {
  const std::string page = folder.write("report.html", diagnosed());
  in_chromium(folder, {"--print-to-pdf=" + folder.path("report.pdf"), "file://" + page});
  const std::string text = run_process({{"pdftotext", folder.path("report.pdf"), "-"}}, 1min).output;
  for (const char* words :
       {"FAILED (simulated)", "uplink: leaf-07", "node-023 (nic)", "bus bandwidth", "maxBytes"})
    EXPECT_THAT(text, HasSubstr(words));
  EXPECT_LE(std::ranges::count(text, '\f'), 5);
}

TEST_F(Browser, ThePageStaysSmallWhenThousandsOf16384NodesFail) {
  const std::string cluster =
      folder.write("cluster.yaml", R"({kind: SimulatedCluster, racks: 1024, nodesPerRack: 16,
      faults: [{kind: slow-gpu, node: 'node-[001-2000]', factor: 0.5}]})");
  const Ended ended =
      muster({"certify", "--backend", "sim", "--inventory", cluster, "--test-scale", "intra-node",
              "--threshold", "busBandwidthGBps=value > 0.8 * median", "-q", "-o", "html"});
  EXPECT_LT(ended.output.size(), 2'000'000);
  const Doc seen = evaluate(folder, ended.output, R"({nodes: all('#map .nodes > *').length,
      failed: all('#map a').filter(a => page.getElementById(a.hash.slice(1))).length, elements: all('*').length})");
  EXPECT_EQ(seen["nodes"].integer(), 16384);
  EXPECT_EQ(seen["failed"].integer(), 2000);
  EXPECT_LT(seen["elements"].integer(), 30'000);
}

}  // namespace
}  // namespace muster::test
