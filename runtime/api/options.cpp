#include <algorithm>
#include <thread>

#include "runtime/api/api_state.h"

namespace lockstep {

Options::Options() : state_(std::make_unique<State>()) {}
Options::Options(const Options& other) : state_(std::make_unique<State>(*other.state_)) {}
Options::~Options() = default;

Options& Options::operator=(const Options& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

Options& Options::fileName(std::string name) {
  state_->fileName = std::move(name);
  return *this;
}

Options& Options::target(std::string name) {
  state_->target = std::move(name);
  return *this;
}

Options& Options::define(std::string name, void* address) {
  state_->symbols[std::move(name)] = {address};
  return *this;
}

Options& Options::useProcessSymbols(bool enabled) {
  state_->useProcessSymbols = enabled;
  return *this;
}

Options& Options::threads(unsigned count) {
  state_->threads = count != 0 ? count : std::max(std::thread::hardware_concurrency(), 1U);
  return *this;
}

Options& Options::defineChecked(std::string name, void* address, const detail::TypeCode* codes,
                                std::size_t count) {
  state_->symbols[std::move(name)] = {address, signatureOf({codes, count})};
  return *this;
}

Options& Options::link(const Module& module) {
  state_->linked.push_back(module.state_);
  return *this;
}

Options& Options::resolver(std::function<void*(const std::string&)> resolve) {
  state_->resolver = std::move(resolve);
  return *this;
}

Options& Options::optimise(bool enabled) {
  state_->wantsOptimiser = enabled;
  return *this;
}

Options& Options::lazy(bool enabled) {
  state_->isLazy = enabled;
  return *this;
}

Options& Options::onLazyError(std::function<void(const Error&)> handler) {
  state_->onLazyError = std::move(handler);
  return *this;
}

Options& Options::cacheFolder(std::string path) {
  state_->cacheFolder = std::move(path);
  return *this;
}

Options& Options::cacheLimit(std::uint64_t bytes) {
  state_->cacheLimit = bytes;
  return *this;
}

Options& Options::replaceable(std::string name) {
  state_->replaceable.insert(std::move(name));
  return *this;
}

Options& Options::debugger(bool enabled) {
  state_->observers.debugger = enabled;
  return *this;
}

Options& Options::profiler(bool enabled) {
  state_->observers.profiler = enabled;
  return *this;
}

}  // namespace lockstep
