// CRC-32C (Castagnoli), which detects every flipped bit and every burst of up to 32.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tg {

// `before` is the checksum of the bytes that precede these.
uint32_t crc32c(std::span<const std::byte> bytes, uint32_t before = 0);

}  // namespace tg
