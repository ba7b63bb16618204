/** The Prometheus metrics. */
@NullMarked
package dev.pghush.server.metrics;

import org.jspecify.annotations.NullMarked;
