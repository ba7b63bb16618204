/** The proxies that the lab runs: pghush as it ships, and its peers. */
@NullMarked
package dev.pghush.lab.proxy;

import org.jspecify.annotations.NullMarked;
