/** Learns from a site's messages which of their words never vary. This is no API. */
@NullMarked
package dev.pghush.rules.internal.template;

import org.jspecify.annotations.NullMarked;
