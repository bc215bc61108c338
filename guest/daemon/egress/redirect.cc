// It speaks netlink itself, since distributions ship no static libmnl.
#include "guest/daemon/egress/redirect.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

// These must follow the C library's.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>

#include <cstring>

#include "cloche/error.h"
#include "cloche/fd.h"
#include "guest/daemon/egress/addresses.h"

namespace cloche::guest {
namespace {

constexpr const char* kTable = "cloche";
constexpr const char* kChain = "egress";

// A part of the IP header.
struct Place {
  std::uint32_t offset;
  std::uint32_t size;
};

constexpr Place kProtocol{9, 1};
constexpr Place kTarget{16, 4};
constexpr Place kTargetNetwork{16, 2};

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string big_endian(std::uint32_t value, std::size_t size) {
  return bytes_of(htonl(value)).substr(sizeof value - size);
}

std::string attribute(unsigned type, const std::string& payload) {
  const nlattr header{.nla_len = static_cast<std::uint16_t>(sizeof(nlattr) + payload.size()),
                      .nla_type = static_cast<std::uint16_t>(type)};
  return bytes_of(header) + payload + std::string(-payload.size() % NLA_ALIGNTO, '\0');
}

std::string number(unsigned type, std::uint32_t value) {
  return attribute(type, big_endian(value, sizeof value));
}

std::string text(unsigned type, const char* value) {
  return attribute(type, concat(value, '\0'));
}

std::string nest(unsigned type, const std::string& attributes) {
  return attribute(type | NLA_F_NESTED, attributes);
}

std::string expression(const char* name, const std::string& attributes) {
  return nest(NFTA_LIST_ELEM, text(NFTA_EXPR_NAME, name) + nest(NFTA_EXPR_DATA, attributes));
}

std::string constant(unsigned type, std::uint32_t value, std::size_t size) {
  return nest(type, attribute(NFTA_DATA_VALUE, big_endian(value, size)));
}

std::string require(Place place, nft_cmp_ops comparison, std::uint32_t value) {
  return expression("payload", number(NFTA_PAYLOAD_BASE, NFT_PAYLOAD_NETWORK_HEADER) +
                                   number(NFTA_PAYLOAD_OFFSET, place.offset) +
                                   number(NFTA_PAYLOAD_LEN, place.size) +
                                   number(NFTA_PAYLOAD_DREG, NFT_REG_1)) +
         expression("cmp", number(NFTA_CMP_SREG, NFT_REG_1) + number(NFTA_CMP_OP, comparison) +
                               constant(NFTA_CMP_DATA, value, place.size));
}

template <class Value>
std::string load(nft_registers where, Value value) {
  return expression("immediate", number(NFTA_IMMEDIATE_DREG, where) +
                                     constant(NFTA_IMMEDIATE_DATA, value, sizeof value));
}

std::string message(unsigned type, unsigned flags, const std::string& attributes) {
  const nfgenmsg family{.nfgen_family = NFPROTO_IPV4, .res_id = htons(NFNL_SUBSYS_NFTABLES)};
  const nlmsghdr header{
      .nlmsg_len = static_cast<std::uint32_t>(NLMSG_LENGTH(sizeof family + attributes.size())),
      .nlmsg_type = static_cast<std::uint16_t>(type),
      .nlmsg_flags = static_cast<std::uint16_t>(NLM_F_REQUEST | flags)};
  return bytes_of(header) + bytes_of(family) + attributes;
}

std::string creation(unsigned type, const std::string& attributes) {
  return message(NFNL_SUBSYS_NFTABLES << 8U | type, NLM_F_CREATE | NLM_F_APPEND, attributes);
}

// In nft's words: ip protocol tcp ip daddr NAMES/16 ip daddr != OWN tproxy to 127.0.0.1:OUTLET
std::string rule() {
  return concat(require(kProtocol, NFT_CMP_EQ, IPPROTO_TCP),
                require(kTargetNetwork, NFT_CMP_EQ, kNamesNetwork),
                require(kTarget, NFT_CMP_NEQ, kOwnAddress), load(NFT_REG_1, INADDR_LOOPBACK),
                load(NFT_REG_2, kOutletPort),
                expression("tproxy", number(NFTA_TPROXY_FAMILY, NFPROTO_IPV4) +
                                         number(NFTA_TPROXY_REG_ADDR, NFT_REG_1) +
                                         number(NFTA_TPROXY_REG_PORT, NFT_REG_2)));
}

std::string ruleset() {
  const std::string hook =
      number(NFTA_HOOK_HOOKNUM, NF_INET_PRE_ROUTING) + number(NFTA_HOOK_PRIORITY, 0);
  return concat(
      message(NFNL_MSG_BATCH_BEGIN, 0, ""),
      creation(NFT_MSG_NEWTABLE, text(NFTA_TABLE_NAME, kTable)),
      creation(NFT_MSG_NEWCHAIN, text(NFTA_CHAIN_TABLE, kTable) + text(NFTA_CHAIN_NAME, kChain) +
                                     nest(NFTA_CHAIN_HOOK, hook) + text(NFTA_CHAIN_TYPE, "filter")),
      creation(NFT_MSG_NEWRULE, text(NFTA_RULE_TABLE, kTable) + text(NFTA_RULE_CHAIN, kChain) +
                                    nest(NFTA_RULE_EXPRESSIONS, rule())),
      message(NFNL_MSG_BATCH_END, 0, ""));
}

// On loopback, this makes the whole network local.
bool add_own_address() {
  constexpr std::uint32_t kMask = 0xFFFF0000;
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto change = [&socket](unsigned long what, std::uint32_t address) {
    const sockaddr_in value{.sin_family = AF_INET, .sin_addr = {.s_addr = htonl(address)}};
    ifreq request{.ifr_ifrn = {.ifrn_name = "lo:1"}};
    std::memcpy(&request.ifr_ifru, &value, sizeof value);
    return ::ioctl(socket.get(), what, &request) == 0;
  };
  return change(SIOCSIFADDR, kOwnAddress) && change(SIOCSIFNETMASK, kMask);
}

}  // namespace

bool install_redirect() {
  const Fd socket(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER));
  const std::string batch = ruleset();

  // The kernel acts before the write returns, and answers only to complain.
  char complaint = 0;
  return ::write(socket.get(), batch.data(), batch.size()) > 0 &&
         ::recv(socket.get(), &complaint, 1, MSG_DONTWAIT) < 0 && add_own_address();
}

}  // namespace cloche::guest
