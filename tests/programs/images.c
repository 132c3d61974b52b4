// Draws a picture, and takes it through stb_image_write and back through stb_image as PNG and as JPEG.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "common.h"

enum { kWidth = 157, kHeight = 120, kBytes = kWidth * kHeight * 3 };

typedef struct {
  int size;
  unsigned char bytes[2 * kBytes];
} File;

static void append(void* context, void* data, int size) {
  File* file = context;
  memcpy(file->bytes + file->size, data, size);
  file->size += size;
}

/// Empties the file. Four channels take the vectorised colour conversion.
static uint64_t read_back(uint64_t sum, File* file, int channels, const unsigned char* expected) {
  int width, height;
  unsigned char* pixels = stbi_load_from_memory(file->bytes, file->size, &width, &height, NULL, channels);
  require(pixels && width == kWidth && height == kHeight, "the picture can be read");
  require(!expected || memcmp(pixels, expected, kBytes) == 0, "the pixels come back");
  sum = mix_bytes(mix_bytes(sum, file->bytes, file->size), pixels, kWidth * kHeight * channels);
  stbi_image_free(pixels);
  file->size = 0;
  return sum;
}

int main(int argc, char** argv) {
  static unsigned char pixels[kBytes];
  static File file;
  uint64_t random = 6, png = 0, jpeg = 0;
  for (int round = size_argument(argc, argv); round > 0; --round) {
    unsigned char* pixel = pixels;
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) {
        *pixel++ = (x * x + y * y) / 64 + round;
        *pixel++ = (x / 16 ^ y / 16) & 1 ? 200 : x;
        *pixel++ = y + next_random(&random) % 4;
      }
    }
    stbi_write_png_to_func(append, &file, kWidth, kHeight, 3, pixels, 3 * kWidth);
    png = read_back(png, &file, 3, pixels);
    // Up to a quality of 90, colour is stored at half the resolution.
    for (int quality = 50; quality < 100; quality += 15) {
      stbi_write_jpg_to_func(append, &file, kWidth, kHeight, 3, pixels, quality);
      jpeg = read_back(jpeg, &file, 3 + quality % 2, NULL);
    }
  }
  printf("PNG %016" PRIx64 "\nJPEG %016" PRIx64 "\n", png, jpeg);
}
