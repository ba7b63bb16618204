/** What the packages of the rules share: compiled patterns, their search, and tables of keys. It is no API. */
@NullMarked
package dev.pghush.rules.internal;

import org.jspecify.annotations.NullMarked;
