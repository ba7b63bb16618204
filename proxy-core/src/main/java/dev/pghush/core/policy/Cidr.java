package dev.pghush.core.policy;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Predicate;

/** A range of IPv4 or IPv6 addresses. */
public record Cidr(InetAddress network, int prefix) {
    /**
     * Reads a range such as {@code 10.0.0.0/8}, or one address. It never asks DNS.
     *
     * @throws IllegalArgumentException with what is allowed
     */
    public static Cidr parse(String text) {
        String[] parts = text.strip().split("/", -1);
        InetAddress network = NetUtil.createInetAddressFromIpAddressString(parts[0]);
        if (network != null && parts.length <= 2) {
            int bits = network.getAddress().length * Byte.SIZE;
            String prefix = parts.length == 2 ? parts[1] : String.valueOf(bits);
            if (prefix.matches("[0-9]{1,3}") && Integer.parseInt(prefix) <= bits) {
                return new Cidr(network, Integer.parseInt(prefix));
            }
        }
        throw new IllegalArgumentException("expected an IP address or a CIDR, such as \"10.0.0.0/8\" or \"fd00::/8\"");
    }

    /** A test for the addresses in any of these ranges. */
    public static Predicate<InetAddress> anyOf(List<Cidr> ranges) {
        List<IpSubnetFilterRule> rules = ranges.stream()
                .map(range -> new IpSubnetFilterRule(range.network, range.prefix, IpFilterRuleType.ACCEPT))
                .toList();
        return address -> rules.stream().anyMatch(rule -> rule.matches(new InetSocketAddress(address, 0)));
    }
}
