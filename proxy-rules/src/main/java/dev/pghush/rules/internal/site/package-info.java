/** The place that raised a notice, which is the unit of limits and of blame. This is no API. */
@NullMarked
package dev.pghush.rules.internal.site;

import org.jspecify.annotations.NullMarked;
